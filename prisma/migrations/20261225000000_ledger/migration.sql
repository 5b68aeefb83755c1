-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "ExperimentEventKind" AS ENUM ('RELEASED', 'PAUSED', 'RESUMED', 'CANCELLED', 'COMPLETED', 'YIELDED');

-- CreateEnum
CREATE TYPE "Ending" AS ENUM ('EXITED', 'WALL_LIMIT', 'TURN_LIMIT', 'MEMORY_LIMIT', 'STALLED', 'LOOPED', 'GUARD_STOP', 'ENGINE_FAULT', 'INTERRUPTED', 'CANCELLED');

-- CreateEnum
CREATE TYPE "Grade" AS ENUM ('PASS', 'PARTIAL', 'FAIL', 'ERROR');

-- CreateEnum
CREATE TYPE "Severity" AS ENUM ('NOTE', 'TAINT', 'INVALID');

-- CreateEnum
CREATE TYPE "FinalStatus" AS ENUM ('ACCEPTED', 'REJECTED', 'INVALID', 'ERRORED', 'SKIPPED');

-- CreateEnum
CREATE TYPE "Stage" AS ENUM ('WAITING', 'RELEASED', 'PAPERWORK');

-- CreateTable
CREATE TABLE "TaskVersion" (
    "hash" TEXT NOT NULL,
    "spec" JSONB NOT NULL,
    "prompt" TEXT NOT NULL,
    "hasSolution" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "TaskVersion_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "TaskPush" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "TaskPush_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "WeightsPush" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "files" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "WeightsPush_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Experiment" (
    "id" TEXT NOT NULL,
    "sequence" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "spec" TEXT NOT NULL,
    "specHash" TEXT NOT NULL,
    "planned" INTEGER NOT NULL,
    "requestId" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Experiment_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ExperimentEvent" (
    "id" SERIAL NOT NULL,
    "experimentId" TEXT NOT NULL,
    "kind" "ExperimentEventKind" NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ExperimentEvent_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Trial" (
    "id" TEXT NOT NULL,
    "experimentId" TEXT NOT NULL,
    "ordinal" INTEGER NOT NULL,
    "model" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "variant" TEXT NOT NULL,
    "task" TEXT NOT NULL,
    "repetition" INTEGER NOT NULL,
    "node" TEXT,

    CONSTRAINT "Trial_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Attempt" (
    "id" TEXT NOT NULL,
    "trialId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "node" TEXT NOT NULL,
    "hardware" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Attempt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AttemptStart" (
    "attemptId" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "AttemptStart_pkey" PRIMARY KEY ("attemptId")
);

-- CreateTable
CREATE TABLE "AttemptEnd" (
    "attemptId" TEXT NOT NULL,
    "ending" "Ending" NOT NULL,
    "cause" TEXT,
    "byShutdown" BOOLEAN NOT NULL,
    "exitCode" INTEGER,
    "startedAt" TIMESTAMPTZ(3) NOT NULL,
    "endedAt" TIMESTAMPTZ(3) NOT NULL,
    "wallMs" INTEGER,
    "turns" INTEGER,
    "promptTokens" DOUBLE PRECISION,
    "completionTokens" DOUBLE PRECISION,
    "engineKind" TEXT NOT NULL,
    "engineBuild" TEXT,
    "context" INTEGER,
    "sharedEngine" BOOLEAN NOT NULL,
    "telemetry" JSONB,

    CONSTRAINT "AttemptEnd_pkey" PRIMARY KEY ("attemptId")
);

-- CreateTable
CREATE TABLE "Supersession" (
    "attemptId" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Supersession_pkey" PRIMARY KEY ("attemptId")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "attemptId" TEXT NOT NULL,
    "lost" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("attemptId")
);

-- CreateTable
CREATE TABLE "Artifact" (
    "attemptId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "sha256" TEXT NOT NULL,
    "bytes" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Artifact_pkey" PRIMARY KEY ("attemptId","revision","name")
);

-- CreateTable
CREATE TABLE "Bench" (
    "experimentId" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "node" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Bench_pkey" PRIMARY KEY ("experimentId","model","node")
);

-- CreateTable
CREATE TABLE "ModelLoad" (
    "id" TEXT NOT NULL,
    "node" TEXT NOT NULL,
    "warmKey" TEXT NOT NULL,
    "modelIds" TEXT[],
    "loadMs" INTEGER NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ModelLoad_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Grading" (
    "attemptId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "grade" "Grade" NOT NULL,
    "cause" TEXT,
    "checks" JSONB NOT NULL,
    "ignoredFiles" TEXT[],
    "protectedEdits" JSONB NOT NULL,

    CONSTRAINT "Grading_pkey" PRIMARY KEY ("attemptId","revision")
);

-- CreateTable
CREATE TABLE "Finding" (
    "attemptId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "code" TEXT NOT NULL,
    "severity" "Severity" NOT NULL,
    "message" TEXT NOT NULL,
    "evidence" TEXT NOT NULL,

    CONSTRAINT "Finding_pkey" PRIMARY KEY ("attemptId","revision","code")
);

-- CreateTable
CREATE TABLE "Score" (
    "trialId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "experimentId" TEXT NOT NULL,
    "status" "FinalStatus" NOT NULL,
    "attemptId" TEXT,
    "reason" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Score_pkey" PRIMARY KEY ("trialId","revision")
);

-- CreateTable
CREATE TABLE "OpenExperiment" (
    "experimentId" TEXT NOT NULL,

    CONSTRAINT "OpenExperiment_pkey" PRIMARY KEY ("experimentId")
);

-- CreateTable
CREATE TABLE "OpenTrial" (
    "trialId" TEXT NOT NULL,
    "experimentId" TEXT NOT NULL,
    "ordinal" INTEGER NOT NULL,
    "model" TEXT NOT NULL,
    "task" TEXT NOT NULL,
    "repetition" INTEGER NOT NULL,
    "onlyNode" TEXT,
    "stage" "Stage" NOT NULL DEFAULT 'WAITING',
    "node" TEXT,
    "attemptId" TEXT,
    "startedAt" TIMESTAMPTZ(3),
    "moved" BOOLEAN NOT NULL DEFAULT false,
    "hardware" TEXT,

    CONSTRAINT "OpenTrial_pkey" PRIMARY KEY ("trialId")
);

-- CreateTable
CREATE TABLE "Pace" (
    "experimentId" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "node" TEXT NOT NULL,
    "trials" INTEGER NOT NULL DEFAULT 0,
    "totalMs" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "erroredInARow" INTEGER NOT NULL DEFAULT 0,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Pace_pkey" PRIMARY KEY ("experimentId","model","node")
);

-- CreateTable
CREATE TABLE "Node" (
    "name" TEXT NOT NULL,
    "tokenHash" TEXT,
    "certificateHash" TEXT,
    "roles" TEXT[],
    "drained" BOOLEAN NOT NULL DEFAULT false,
    "presence" JSONB,
    "lastSeenAt" TIMESTAMPTZ(3),
    "silentMs" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "awayMs" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "countedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "upcoming" JSONB,

    CONSTRAINT "Node_pkey" PRIMARY KEY ("name")
);

-- CreateIndex
CREATE INDEX "TaskPush_name_id_idx" ON "TaskPush"("name", "id");

-- CreateIndex
CREATE INDEX "WeightsPush_name_id_idx" ON "WeightsPush"("name", "id");

-- CreateIndex
CREATE INDEX "WeightsPush_hash_id_idx" ON "WeightsPush"("hash", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Experiment_sequence_key" ON "Experiment"("sequence");

-- CreateIndex
CREATE UNIQUE INDEX "Experiment_requestId_key" ON "Experiment"("requestId");

-- CreateIndex
CREATE INDEX "ExperimentEvent_experimentId_idx" ON "ExperimentEvent"("experimentId");

-- CreateIndex
CREATE UNIQUE INDEX "Trial_experimentId_ordinal_key" ON "Trial"("experimentId", "ordinal");

-- CreateIndex
CREATE UNIQUE INDEX "Attempt_trialId_number_key" ON "Attempt"("trialId", "number");

-- CreateIndex
CREATE INDEX "ModelLoad_createdAt_idx" ON "ModelLoad"("createdAt");

-- CreateIndex
CREATE INDEX "Score_experimentId_revision_status_idx" ON "Score"("experimentId", "revision", "status");

-- CreateIndex
CREATE INDEX "OpenTrial_experimentId_model_ordinal_idx" ON "OpenTrial"("experimentId", "model", "ordinal");

-- CreateIndex
CREATE INDEX "OpenTrial_experimentId_task_repetition_idx" ON "OpenTrial"("experimentId", "task", "repetition");

-- CreateIndex
CREATE INDEX "OpenTrial_node_stage_idx" ON "OpenTrial"("node", "stage");

-- CreateIndex
CREATE INDEX "Pace_updatedAt_idx" ON "Pace"("updatedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Node_tokenHash_key" ON "Node"("tokenHash");

-- CreateIndex
CREATE UNIQUE INDEX "Node_certificateHash_key" ON "Node"("certificateHash");

-- AddForeignKey
ALTER TABLE "TaskPush" ADD CONSTRAINT "TaskPush_hash_fkey" FOREIGN KEY ("hash") REFERENCES "TaskVersion"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ExperimentEvent" ADD CONSTRAINT "ExperimentEvent_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Attempt" ADD CONSTRAINT "Attempt_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AttemptStart" ADD CONSTRAINT "AttemptStart_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AttemptEnd" ADD CONSTRAINT "AttemptEnd_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Supersession" ADD CONSTRAINT "Supersession_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Delivery" ADD CONSTRAINT "Delivery_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Bench" ADD CONSTRAINT "Bench_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Grading" ADD CONSTRAINT "Grading_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Finding" ADD CONSTRAINT "Finding_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Score" ADD CONSTRAINT "Score_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Score" ADD CONSTRAINT "Score_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OpenExperiment" ADD CONSTRAINT "OpenExperiment_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OpenTrial" ADD CONSTRAINT "OpenTrial_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
