CREATE TABLE "events" (
  "Buchungstag" DATE,
  "Empfänger" TEXT,
  "Art" TEXT,
  "Beleg" TEXT,
  "Betrag" NUMERIC,
  "Saldo" NUMERIC,
  "currency_code" TEXT
);
