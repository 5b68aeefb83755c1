-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "ExperimentEventKind" AS ENUM ('RELEASED', 'PAUSED', 'RESUMED', 'CANCELLED', 'COMPLETED', 'FAILED', 'YIELDED');

-- CreateEnum
CREATE TYPE "PreflightKind" AS ENUM ('MODEL', 'AGENT', 'TASK', 'ENGINE');

-- CreateEnum
CREATE TYPE "Ending" AS ENUM ('EXITED', 'WALL_LIMIT', 'TURN_LIMIT', 'MEMORY_LIMIT', 'STALLED', 'LOOPED', 'GUARD_STOP', 'ENGINE_FAULT', 'INTERRUPTED', 'CANCELLED');

-- CreateEnum
CREATE TYPE "Grade" AS ENUM ('PASS', 'PARTIAL', 'FAIL', 'ERROR');

-- CreateEnum
CREATE TYPE "Severity" AS ENUM ('NOTE', 'TAINT', 'INVALID');

-- CreateEnum
CREATE TYPE "FinalStatus" AS ENUM ('ACCEPTED', 'REJECTED', 'INVALID', 'ERRORED', 'SKIPPED');

-- CreateEnum
CREATE TYPE "AmendmentKind" AS ENUM ('REGRADE', 'AUDIT', 'INTERVENTION', 'VOID', 'RERUN');

-- CreateEnum
CREATE TYPE "Stage" AS ENUM ('WAITING', 'RELEASED', 'PAPERWORK');

-- CreateTable
CREATE TABLE "TaskVersion" (
    "hash" TEXT NOT NULL,
    "summary" JSONB NOT NULL,
    "prompt" TEXT NOT NULL,
    "keyLines" TEXT[],
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "TaskVersion_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "SealedSet" (
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "SealedSet_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "SealedTask" (
    "hash" TEXT NOT NULL,
    "setName" TEXT NOT NULL,
    "alias" TEXT NOT NULL,
    "isMember" BOOLEAN NOT NULL,
    "nameMark" TEXT NOT NULL,
    "traces" JSONB NOT NULL,

    CONSTRAINT "SealedTask_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "SealedUse" (
    "setName" TEXT NOT NULL,
    "experimentId" TEXT NOT NULL,

    CONSTRAINT "SealedUse_pkey" PRIMARY KEY ("setName","experimentId")
);

-- CreateTable
CREATE TABLE "Demotion" (
    "setName" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Demotion_pkey" PRIMARY KEY ("setName")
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
    "rerunOf" TEXT,
    "importedFrom" TEXT,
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
    "replaces" TEXT,

    CONSTRAINT "Trial_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Preflight" (
    "experimentId" TEXT NOT NULL,
    "kind" "PreflightKind" NOT NULL,
    "subject" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "problems" JSONB NOT NULL,
    "stopped" BOOLEAN NOT NULL,
    "details" JSONB NOT NULL,
    "artifacts" JSONB NOT NULL,

    CONSTRAINT "Preflight_pkey" PRIMARY KEY ("experimentId","kind","subject","place")
);

-- CreateTable
CREATE TABLE "SoundTask" (
    "hash" TEXT NOT NULL,
    "platform" TEXT NOT NULL,

    CONSTRAINT "SoundTask_pkey" PRIMARY KEY ("hash","platform")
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
    "sealed" BOOLEAN NOT NULL,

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
CREATE TABLE "ImportedResult" (
    "trialId" TEXT NOT NULL,
    "wallMs" DOUBLE PRECISION,
    "falseCompletion" BOOLEAN,

    CONSTRAINT "ImportedResult_pkey" PRIMARY KEY ("trialId")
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
CREATE TABLE "Analysis" (
    "attemptId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "measurements" JSONB NOT NULL,
    "traits" JSONB NOT NULL,

    CONSTRAINT "Analysis_pkey" PRIMARY KEY ("attemptId","revision")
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
    "gradedIn" INTEGER NOT NULL DEFAULT 1,
    "auditedIn" INTEGER NOT NULL DEFAULT 1,
    "voided" BOOLEAN NOT NULL DEFAULT false,
    "reason" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Score_pkey" PRIMARY KEY ("trialId","revision")
);

-- CreateTable
CREATE TABLE "Amendment" (
    "experimentId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "kind" "AmendmentKind" NOT NULL,
    "reason" TEXT NOT NULL,
    "trialIds" TEXT[],
    "details" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Amendment_pkey" PRIMARY KEY ("experimentId","revision")
);

-- CreateTable
CREATE TABLE "AmendmentEnd" (
    "experimentId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "AmendmentEnd_pkey" PRIMARY KEY ("experimentId","revision")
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
CREATE INDEX "SealedTask_nameMark_idx" ON "SealedTask"("nameMark");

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
CREATE INDEX "Experiment_specHash_idx" ON "Experiment"("specHash");

-- CreateIndex
CREATE INDEX "ExperimentEvent_experimentId_idx" ON "ExperimentEvent"("experimentId");

-- CreateIndex
CREATE INDEX "Trial_replaces_idx" ON "Trial"("replaces");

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
ALTER TABLE "SealedTask" ADD CONSTRAINT "SealedTask_hash_fkey" FOREIGN KEY ("hash") REFERENCES "TaskVersion"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SealedTask" ADD CONSTRAINT "SealedTask_setName_fkey" FOREIGN KEY ("setName") REFERENCES "SealedSet"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SealedUse" ADD CONSTRAINT "SealedUse_setName_fkey" FOREIGN KEY ("setName") REFERENCES "SealedSet"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SealedUse" ADD CONSTRAINT "SealedUse_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Demotion" ADD CONSTRAINT "Demotion_setName_fkey" FOREIGN KEY ("setName") REFERENCES "SealedSet"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "TaskPush" ADD CONSTRAINT "TaskPush_hash_fkey" FOREIGN KEY ("hash") REFERENCES "TaskVersion"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ExperimentEvent" ADD CONSTRAINT "ExperimentEvent_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Preflight" ADD CONSTRAINT "Preflight_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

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
ALTER TABLE "ImportedResult" ADD CONSTRAINT "ImportedResult_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Grading" ADD CONSTRAINT "Grading_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Analysis" ADD CONSTRAINT "Analysis_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Finding" ADD CONSTRAINT "Finding_attemptId_revision_fkey" FOREIGN KEY ("attemptId", "revision") REFERENCES "Analysis"("attemptId", "revision") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Score" ADD CONSTRAINT "Score_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Score" ADD CONSTRAINT "Score_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Amendment" ADD CONSTRAINT "Amendment_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AmendmentEnd" ADD CONSTRAINT "AmendmentEnd_experimentId_revision_fkey" FOREIGN KEY ("experimentId", "revision") REFERENCES "Amendment"("experimentId", "revision") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OpenExperiment" ADD CONSTRAINT "OpenExperiment_experimentId_fkey" FOREIGN KEY ("experimentId") REFERENCES "Experiment"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OpenTrial" ADD CONSTRAINT "OpenTrial_trialId_fkey" FOREIGN KEY ("trialId") REFERENCES "Trial"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
