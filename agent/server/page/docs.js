import { json, token } from "./api.js";

const spec = await json("/openapi.json");
const ui = SwaggerUIBundle({
  spec,
  dom_id: "#api",
  validatorUrl: null,
  onComplete: () => token() && ui.preauthorizeApiKey("token", token()),
});
