-- CreateEnum
CREATE TYPE "EvaluationOutcome" AS ENUM ('RESOLVED', 'UNRESOLVED', 'ERROR');

-- AlterTable
ALTER TABLE "Grading" ADD COLUMN     "rewards" JSONB,
ADD COLUMN     "rounds" JSONB NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "OpenTrial" ADD COLUMN     "awaitsEvaluation" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "needs" TEXT NOT NULL DEFAULT '';

-- CreateTable
CREATE TABLE "ToolchainLock" (
    "key" TEXT NOT NULL,
    "lock" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ToolchainLock_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Evaluation" (
    "id" SERIAL NOT NULL,
    "attemptId" TEXT NOT NULL,
    "outcome" "EvaluationOutcome" NOT NULL,
    "reason" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Evaluation_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Evaluation_attemptId_id_idx" ON "Evaluation"("attemptId", "id");

-- AddForeignKey
ALTER TABLE "Evaluation" ADD CONSTRAINT "Evaluation_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "ToolchainLock" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "Evaluation" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
