/** A real Prometheus on loopback, loaded with history. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePorts, until } from "./control-plane.ts";
import { skipsUnless } from "./skips.ts";

export const [HOUR, DAY] = [3600, 86_400];

const programPath = (name) => join(process.env.PROMETHEUS_BIN ?? "", name);

export const skipsPrometheus = () =>
  skipsUnless(
    ["prometheus", "promtool"].map(programPath).every(existsSync),
    "the tests on a real Prometheus: PROMETHEUS_BIN names no folder with prometheus and promtool",
  );

/** Times are seconds before now. `value` takes the seconds since the series began. */
export function series(name, labels, value, { from = 14 * DAY, to = 0, every = 300 } = {}) {
  return { name, labels, value, from, to, every };
}

/** What cAdvisor reports of a container. `cpu` gives millicores, and `memory` MiB. */
export function containerSeries(
  pod,
  { cpu, memory, container = "app", namespace = "default", labels = {}, ...times },
) {
  const own = { namespace, pod, container, ...labels };
  const every = times.every ?? 300;
  let seconds = 0;
  const counter = (age) => {
    seconds += age === 0 ? 0 : (cpu(age) * every) / 1000;
    return seconds;
  };
  return [
    series("container_cpu_usage_seconds_total", own, counter, times),
    series("container_memory_working_set_bytes", own, (age) => memory(age) * 2 ** 20, times),
  ];
}

/** `restart` takes more flags, and keeps the data. */
export async function startPrometheus(all) {
  const folder = mkdtempSync(join(tmpdir(), "nodemix-prometheus-"));
  const [history, data, config] = ["history.txt", "data", "prometheus.yaml"].map((name) =>
    join(folder, name),
  );
  writeFileSync(history, openMetrics(all, Math.floor(Date.now() / 1000)));
  writeFileSync(config, "{}\n");
  // It reads the whole file once for each block.
  const load = [
    "tsdb",
    "create-blocks-from",
    "openmetrics",
    "--max-block-duration=2000h",
    "--quiet",
    history,
    data,
  ];
  await promisify(execFile)(programPath("promtool"), load);

  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  let child = null;
  const kill = () => child?.kill("SIGKILL");
  const halt = async () => child?.exitCode === null && kill() && once(child, "exit");
  async function restart(...args) {
    await halt();
    const flags = [
      `--config.file=${config}`,
      `--storage.tsdb.path=${data}`,
      "--storage.tsdb.retention.time=90d",
      `--web.listen-address=127.0.0.1:${port}`,
    ];
    child = spawn(programPath("prometheus"), [...flags, ...args], { cwd: folder, stdio: "ignore" });
    await until("Prometheus", () =>
      fetch(`${url}/-/ready`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }
  process.once("exit", kill);
  await restart();
  return {
    url,
    port,
    restart,
    async stop() {
      await halt();
      process.off("exit", kill);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function openMetrics(all, now) {
  const lines = [];
  for (const { name, labels, value, from, to, every } of all) {
    const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`);
    for (let age = 0; age <= from - to; age += every)
      lines.push(`${name}{${pairs}} ${value(age)} ${now - from + age}`);
  }
  return `${lines.join("\n")}\n# EOF\n`;
}
