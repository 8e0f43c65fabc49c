/** The lines above the view: what is being looked at, and the tabs. */
import { sumOf } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import type { Controller } from "./controller.ts";
import { gap, type Line, STYLES, span, spread, widthOf } from "./line.ts";
import { VIEWS } from "./pages/page.ts";

export function headerOf(
  { input: { source, catalog }, session: { advice }, browser }: Controller,
  width: number,
): Line[] {
  const leftOut = sumOf(advice?.unschedulable ?? [], ({ pods }) => pods);
  const warnings = advice?.warnings.length ?? 0;
  const place = [catalog.provider, catalog.region].filter(Boolean).join(" ") || catalog.source;
  const room = Math.floor(width / 4);
  const about = [
    span(" nodemix ", { ...STYLES.selected, bold: true }),
    span(` ${source.length > room ? `…${source.slice(1 - room)}` : source}`, STYLES.strong),
    span(`  ${place}, prices of ${catalog.date}`, STYLES.faint),
  ];
  const alerts = [
    ...(leftOut > 0 ? [span(`${plural(leftOut, "pod")} left out `, STYLES.bad)] : []),
    ...(warnings > 0 ? [span(` ${plural(warnings, "warning")} `, STYLES.caution)] : []),
  ];
  const tabs = (isShort: boolean): Line =>
    VIEWS.flatMap((view, index) =>
      view === browser.tab
        ? [span(`[${index + 1} ${view}]`, STYLES.key)]
        : [span(` ${index + 1}`, STYLES.accent), ...(isShort ? [] : [span(` ${view}`)]), gap(1)],
    );
  return [spread(about, alerts, width), tabs(widthOf(tabs(false)) > width)];
}
