-- CreateEnum
CREATE TYPE "ReviewEventKind" AS ENUM ('CANCELLED', 'ENDED');

-- AlterEnum
ALTER TYPE "AmendmentKind" ADD VALUE 'REVIEW';

-- AlterTable
ALTER TABLE "Experiment" ADD COLUMN     "reviewOf" TEXT;

-- AlterTable
ALTER TABLE "Trial" ADD COLUMN     "packetId" TEXT;

-- CreateTable
CREATE TABLE "ReviewRun" (
    "id" TEXT NOT NULL,
    "sequence" SERIAL NOT NULL,
    "experimentId" TEXT NOT NULL,
    "panel" JSONB NOT NULL,
    "registered" BOOLEAN NOT NULL,
    "calibrates" BOOLEAN NOT NULL,
    "again" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ReviewRun_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ReviewEvent" (
    "reviewId" TEXT NOT NULL,
    "kind" "ReviewEventKind" NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ReviewEvent_pkey" PRIMARY KEY ("reviewId","kind")
);

-- CreateTable
CREATE TABLE "Packet" (
    "id" TEXT NOT NULL,
    "reviewId" TEXT NOT NULL,
    "task" TEXT NOT NULL,
    "attemptId" TEXT,
    "known" INTEGER,

    CONSTRAINT "Packet_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "PacketContent" (
    "packetId" TEXT NOT NULL,
    "content" JSONB NOT NULL,

    CONSTRAINT "PacketContent_pkey" PRIMARY KEY ("packetId")
);

-- CreateTable
CREATE TABLE "Review" (
    "packetId" TEXT NOT NULL,
    "reviewer" TEXT NOT NULL,
    "definition" TEXT NOT NULL,
    "second" BOOLEAN NOT NULL,
    "attemptId" TEXT,
    "overall" INTEGER,
    "opinion" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Review_pkey" PRIMARY KEY ("packetId","reviewer","second")
);

-- CreateIndex
CREATE UNIQUE INDEX "ReviewRun_sequence_key" ON "ReviewRun"("sequence");

-- CreateIndex
CREATE INDEX "ReviewRun_experimentId_idx" ON "ReviewRun"("experimentId");

-- CreateIndex
CREATE INDEX "Packet_reviewId_idx" ON "Packet"("reviewId");

-- CreateIndex
CREATE INDEX "Packet_attemptId_idx" ON "Packet"("attemptId");

-- CreateIndex
CREATE INDEX "Experiment_reviewOf_idx" ON "Experiment"("reviewOf");

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_packetId_fkey" FOREIGN KEY ("packetId") REFERENCES "Packet"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ReviewRun" ADD CONSTRAINT "ReviewRun_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ReviewEvent" ADD CONSTRAINT "ReviewEvent_reviewId_fkey" FOREIGN KEY ("reviewId") REFERENCES "ReviewRun"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Packet" ADD CONSTRAINT "Packet_reviewId_fkey" FOREIGN KEY ("reviewId") REFERENCES "ReviewRun"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Packet" ADD CONSTRAINT "Packet_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "PacketContent" ADD CONSTRAINT "PacketContent_packetId_fkey" FOREIGN KEY ("packetId") REFERENCES "Packet"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Review" ADD CONSTRAINT "Review_packetId_fkey" FOREIGN KEY ("packetId") REFERENCES "Packet"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Review" ADD CONSTRAINT "Review_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE SET NULL ON UPDATE CASCADE;

CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "ReviewRun" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "ReviewEvent" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "Packet" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "PacketContent" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "Review" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
