-- CreateTable
CREATE TABLE "saved_counters" (
    "format" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "saved_counters_pkey" PRIMARY KEY ("format")
);
