ALTER TABLE "Pace" ADD COLUMN "squares" DOUBLE PRECISION NOT NULL DEFAULT 0,
ADD COLUMN "engineMs" DOUBLE PRECISION DEFAULT 0;

-- Earlier trials count as equally long, and nobody timed their engine.
UPDATE "Pace" SET "squares" = "totalMs" ^ 2 / "trials", "engineMs" = NULL WHERE "trials" > 0;
