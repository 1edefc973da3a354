-- CreateEnum
CREATE TYPE "activity_grain" AS ENUM ('minute', 'hour');

-- CreateTable
CREATE TABLE "console_sessions" (
    "secret_hash" TEXT NOT NULL,
    "token_hash" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "console_sessions_pkey" PRIMARY KEY ("secret_hash")
);

-- CreateTable
CREATE TABLE "last_uses" (
    "id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "last_uses_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "peaks" (
    "org_id" TEXT NOT NULL,
    "project_id" TEXT NOT NULL,
    "grain" "activity_grain" NOT NULL,
    "start" TIMESTAMPTZ(3) NOT NULL,
    "model" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "requests" BIGINT NOT NULL,
    "tokens" BIGINT NOT NULL,
    "request_limit" BIGINT,
    "token_limit" BIGINT,

    CONSTRAINT "peaks_pkey" PRIMARY KEY ("org_id","project_id","grain","start","model","scope")
);

-- CreateTable
CREATE TABLE "refusal_counts" (
    "org_id" TEXT NOT NULL,
    "grain" "activity_grain" NOT NULL,
    "start" TIMESTAMPTZ(3) NOT NULL,
    "project_id" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "level" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "dimension" TEXT NOT NULL,
    "count" BIGINT NOT NULL,

    CONSTRAINT "refusal_counts_pkey" PRIMARY KEY ("org_id","grain","start","project_id","model","scope","level","code","dimension")
);

-- CreateTable
CREATE TABLE "refusal_samples" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "request_id" TEXT NOT NULL,
    "org_id" TEXT NOT NULL,
    "project_id" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "model" TEXT,
    "scope" TEXT,
    "code" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "level" TEXT,
    "dimension" TEXT,
    "limit" DOUBLE PRECISION,
    "used" DOUBLE PRECISION,
    "requested" DOUBLE PRECISION,
    "retry_after_ms" DOUBLE PRECISION,
    "skipped" INTEGER NOT NULL,

    CONSTRAINT "refusal_samples_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "peaks_grain_start_idx" ON "peaks"("grain", "start");

-- CreateIndex
CREATE INDEX "refusal_counts_grain_start_idx" ON "refusal_counts"("grain", "start");

-- CreateIndex
CREATE INDEX "refusal_samples_org_id_id_idx" ON "refusal_samples"("org_id", "id");

-- CreateIndex
CREATE INDEX "refusal_samples_project_id_id_idx" ON "refusal_samples"("project_id", "id");

-- CreateIndex
CREATE INDEX "refusal_samples_request_id_idx" ON "refusal_samples"("request_id");

-- CreateIndex
CREATE INDEX "refusal_samples_at_idx" ON "refusal_samples"("at");
