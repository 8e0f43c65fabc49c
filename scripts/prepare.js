// Builds the package after an install, before `npm pack`, and in the clone that npm makes of a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// `npm install --global` passes its settings down to that clone, where they keep the build tools from being installed.
const inherited = /^npm_config_(global|prefix|global_prefix|location|omit|install_links|dry_run|json)$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
const run = (command) => execSync(command, { env, stdio: ["ignore", process.stderr, "inherit"] });

if (!existsSync("node_modules/esbuild")) run("npm ci --include=dev --ignore-scripts");
run("node scripts/turbo.js build describe");
