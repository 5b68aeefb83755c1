-- AlterTable
ALTER TABLE "AttemptEnd" ADD COLUMN     "podFailure" TEXT;

-- CreateTable
CREATE TABLE "AccessToken" (
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "readOnly" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "AccessToken_pkey" PRIMARY KEY ("name")
);

-- CreateIndex
CREATE UNIQUE INDEX "AccessToken_hash_key" ON "AccessToken"("hash");

-- CreateIndex
CREATE INDEX "ModelLoad_node_createdAt_idx" ON "ModelLoad"("node", "createdAt");

-- CreateIndex
CREATE INDEX "Score_createdAt_idx" ON "Score"("createdAt");
