/** The time column of a load curve: counts, durations, times of day or timestamps. */
import type { CsvRow } from "../read/csv.ts";

const DAY_SECONDS = 86_400;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: DAY_SECONDS };
/** A count from here on is a Unix time in seconds, and from a thousand times this, in milliseconds. */
const UNIX_SECONDS = 1e9;
/** The years 2009 to 2064, in the days since 1900 that spreadsheets count. */
const SERIAL_DATES = { from: 40_000, to: 60_000 };

const DURATION = /^(\d+(\.\d+)?\s*[smhd]\s*)+$/i;
const CLOCK = /^([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?$/;
const TIMESTAMP =
  /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?))? ?(Z|UTC|[+-]\d\d:?\d\d)?$/i;

interface Time {
  kind: "count" | "time of day" | "timestamp";
  seconds: number;
}

/** Seconds from the earliest row, and that row's time as `Replay.start` gives it. */
export function timesOf(rows: CsvRow[], column: string): { seconds: number[]; start: string | null } {
  const times = rows.map((row, at) => timeOf(row, column, at === 0));
  const [{ kind }] = times;
  const stranger = times.findIndex((time) => time.kind !== kind);
  if (stranger >= 0) throw rows[stranger].error(column, `is not a ${kind}, as the first row's is`);

  let days = 0;
  const seconds = times.map((time, at) => {
    // A time of day that goes back has passed midnight.
    if (kind === "time of day" && at > 0 && time.seconds < times[at - 1].seconds) days++;
    return time.seconds + days * DAY_SECONDS;
  });
  const first = seconds.reduce((least, each) => Math.min(least, each));
  const stamp = new Date(first * 1000).toISOString().replace(".000", "");
  return {
    seconds: seconds.map((each) => each - first),
    start: kind === "count" ? null : kind === "timestamp" ? stamp : stamp.slice(11, 16),
  };
}

function timeOf(row: CsvRow, column: string, isFirst: boolean): Time {
  const text = row.text(column) ?? "";
  const clock = CLOCK.exec(text);
  if (clock)
    return {
      kind: "time of day",
      seconds: 3600 * Number(clock[1]) + 60 * Number(clock[2]) + Number(clock[3] ?? 0),
    };
  if (DURATION.test(text)) {
    const parts = [...text.toLowerCase().matchAll(/([\d.]+)\s*(\w)/g)];
    return {
      kind: "count",
      seconds: parts.reduce((sum, [, n, unit]) => sum + Number(n) * UNIT_SECONDS[unit], 0),
    };
  }
  const millis = timestampMillis(text);
  if (!Number.isNaN(millis)) return { kind: "timestamp", seconds: millis / 1000 };

  const count = /^[\d.,]+$/.test(text) ? row.number(column) : undefined;
  if (count === undefined || count >= UNIX_SECONDS * 1e4)
    throw row.error(
      column,
      "is not a time. Write minutes such as 90, or 1h30m, 08:30 or 2026-03-02T08:30:00Z",
    );
  if (count >= UNIX_SECONDS)
    return { kind: "timestamp", seconds: count >= UNIX_SECONDS * 1000 ? count / 1000 : count };
  if (isFirst && count >= SERIAL_DATES.from && count < SERIAL_DATES.to && /^(time|date)[a-z]*$/.test(column))
    throw row.error(
      column,
      'looks like a spreadsheet\'s date. Save it as 2026-03-02 08:30, or name the column "minute"',
    );
  const unit = /(?:^|[_(])(s|sec|second|h|hr|hour|d|day)s?\)?$/.exec(column)?.[1][0] ?? "m";
  return { kind: "count", seconds: count * UNIT_SECONDS[unit] };
}

/** Without a zone it is UTC, so that the result is the same on every machine. */
function timestampMillis(text: string): number {
  const match = TIMESTAMP.exec(text);
  if (!match) return Number.NaN;
  const [, year, month, day, time = "00:00", zone = "Z"] = match;
  // Date.parse would take 30 February for a day in March.
  if (new Date(`${year}-${month}-${day}`).getUTCDate() !== Number(day)) return Number.NaN;
  const offset = /^[+-]/.test(zone) ? zone.replace(/(\d\d):?(\d\d)/, "$1:$2") : "Z";
  return Date.parse(`${year}-${month}-${day}T${time.replace(/^\d:/, "0$&")}${offset}`);
}
