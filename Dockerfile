# The command, for the manifests in deploy/. Build it with: docker build --tag nodemix:latest .
FROM node:20-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:20-bookworm-slim
WORKDIR /app
COPY --from=build /source/package.json /source/LICENSE /source/NOTICE ./
COPY --from=build /source/packages/cli/dist ./packages/cli/dist
# By number, so that the kubelet can check runAsNonRoot.
USER 1000:1000
ENTRYPOINT ["node", "/app/packages/cli/dist/kubectl-nodemix.js"]
CMD ["--help"]
