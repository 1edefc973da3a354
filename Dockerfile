# Debian, not Alpine: the embedded database's file lock has no build for musl.
FROM node:24-bookworm-slim AS base
WORKDIR /app

FROM base AS package
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack && tar -xzf tokenweir-*.tgz

FROM base AS dependencies
COPY package.json package-lock.json .npmrc ./
# Prisma's command line and TypeScript count as optional. Its client ships a compiler for every database.
RUN npm ci --ignore-scripts --omit=dev --omit=optional \
  && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete \
  && find node_modules/@prisma/client/runtime -name 'query_compiler_*' ! -name '*.postgresql.*' -delete

FROM base
COPY --from=dependencies /app/node_modules node_modules
COPY --from=package /app/package .
RUN ln -s /app/dist/apps/server/src/main.js /usr/local/bin/tokenweir \
  && install -d -m 700 -o node -g node /data
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8080 TOKENWEIR_DATA_DIR=/data
# The user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tokenweir"]
CMD ["serve"]
