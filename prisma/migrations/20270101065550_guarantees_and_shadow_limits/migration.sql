-- CreateTable
CREATE TABLE "guarantees" (
    "project_id" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "org_id" TEXT NOT NULL,
    "rpm" BIGINT NOT NULL,
    "tpm" BIGINT NOT NULL,
    "lend_when_idle" BOOLEAN NOT NULL,

    CONSTRAINT "guarantees_pkey" PRIMARY KEY ("project_id","scope","model")
);

-- CreateTable
CREATE TABLE "shadow_limits" (
    "id" TEXT NOT NULL,
    "project_id" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "limits" JSONB NOT NULL,
    "since" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "shadow_limits_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "shadow_counts" (
    "shadow_id" TEXT NOT NULL,
    "dimension" TEXT NOT NULL,
    "calls" BIGINT NOT NULL,
    "tokens" BIGINT NOT NULL,
    "last_at" TIMESTAMPTZ(3) NOT NULL,
    "last_request_id" TEXT NOT NULL,
    "last_message" TEXT NOT NULL,

    CONSTRAINT "shadow_counts_pkey" PRIMARY KEY ("shadow_id","dimension")
);

-- CreateIndex
CREATE INDEX "guarantees_org_id_idx" ON "guarantees"("org_id");

-- CreateIndex
CREATE UNIQUE INDEX "shadow_limits_project_id_scope_model_key" ON "shadow_limits"("project_id", "scope", "model");

-- AddForeignKey
ALTER TABLE "shadow_limits" ADD CONSTRAINT "shadow_limits_project_id_fkey" FOREIGN KEY ("project_id") REFERENCES "projects"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "shadow_counts" ADD CONSTRAINT "shadow_counts_shadow_id_fkey" FOREIGN KEY ("shadow_id") REFERENCES "shadow_limits"("id") ON DELETE CASCADE ON UPDATE CASCADE;
