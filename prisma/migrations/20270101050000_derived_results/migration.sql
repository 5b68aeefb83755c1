CREATE TABLE "ScoreCount" (
    "experimentId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "status" "FinalStatus" NOT NULL,
    "trials" INTEGER NOT NULL,

    CONSTRAINT "ScoreCount_pkey" PRIMARY KEY ("experimentId","revision","status")
);

CREATE TABLE "PackedRows" (
    "experimentId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "build" TEXT NOT NULL,
    "scores" INTEGER NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "PackedRows_pkey" PRIMARY KEY ("experimentId","revision")
);

-- Decompressing it would take longer than all the rest of reading it.
ALTER TABLE "PackedRows" ALTER "content" SET STORAGE EXTERNAL;

CREATE TABLE "KeptAnswer" (
    "experimentId" TEXT NOT NULL,
    "question" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "build" TEXT NOT NULL,
    "stamp" TEXT NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "KeptAnswer_pkey" PRIMARY KEY ("experimentId","question")
);

-- Restoring an older backup drops the tables, and leaves this function.
CREATE OR REPLACE FUNCTION count_scores() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO "ScoreCount" ("experimentId", revision, status, trials)
  SELECT "experimentId", revision, status, count(*) FROM added GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
  ON CONFLICT ("experimentId", revision, status) DO UPDATE SET trials = "ScoreCount".trials + excluded.trials;
  RETURN NULL;
END;
$$;

-- Making the trigger locks out writers, so the count below misses no score.
CREATE TRIGGER count_scores AFTER INSERT ON "Score" REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION count_scores();

INSERT INTO "ScoreCount" ("experimentId", revision, status, trials)
SELECT "experimentId", revision, status, count(*) FROM "Score" GROUP BY 1, 2, 3;
