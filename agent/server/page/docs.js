import { call, token } from "./api.js";

const spec = await (await call("/openapi.json")).json();
const ui = SwaggerUIBundle({
  spec,
  dom_id: "#api",
  validatorUrl: null,
  onComplete: () => token() && ui.preauthorizeApiKey("token", token()),
});
