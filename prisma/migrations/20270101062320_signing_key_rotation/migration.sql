-- AlterTable
ALTER TABLE "signing_keys" ADD COLUMN     "verifies_until" TIMESTAMPTZ(3);
