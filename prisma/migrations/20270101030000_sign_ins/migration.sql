-- CreateTable
CREATE TABLE "SignIn" (
    "keyHash" TEXT NOT NULL,
    "cookieHash" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "peer" TEXT NOT NULL,
    "byPassword" BOOLEAN NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "SignIn_pkey" PRIMARY KEY ("keyHash")
);

-- CreateIndex
CREATE UNIQUE INDEX "SignIn_cookieHash_key" ON "SignIn"("cookieHash");
