/** The sections of the HTML report that are built around a chart. */
import type { Advice } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import { causeFacts } from "../render/explanation.ts";
import { monthly, percent } from "../render/text.ts";
import {
  BILL_LEAD,
  type Contender,
  chargeTable,
  comparisonTable,
  contendersOf,
  costText,
  PRICES_LEAD,
  type Price,
  priceGroupsOf,
  type Supply,
  suppliesOf,
  supplyTable,
  workloadTable,
} from "./figures.ts";
import { type Bar, barChart, chart } from "./kit/chart.ts";
import { type Content, type Html, html, htmlTable, legend, section } from "./kit/html.ts";
import { COLORS } from "./kit/style.ts";

const SHOWN_WORKLOADS = 10;
const MAX_ROWS = 1000;

function colorOf({ role, title }: Contender): string {
  if (role === "baseline") return COLORS.series[title === "Karpenter" ? 2 : 0];
  return role === "today" ? COLORS.today : COLORS.good;
}

export function costSection(advice: Advice): Html {
  const { plan, baselines, explanation } = advice;
  const bars: Bar[] = contendersOf(advice).map((each) => ({
    name: each.title,
    value: each.knownHourlyCost,
    text: costText(each) + (each.caveat ? " *" : ""),
    color: colorOf(each),
  }));
  if (plan.lowerBound > 0)
    bars.push({
      name: "Proven floor",
      value: plan.lowerBound,
      text: monthly(plan.lowerBound),
      color: COLORS.idle,
    });
  const causes = causeFacts(explanation, plan).find(([label]) => label === "Saving");
  const notes = [
    ...contendersOf(advice).flatMap(({ title, caveat }) => (caveat ? [`* ${title}: ${caveat}.`] : [])),
    baselines.length > 0 && "An autoscaler's figure is where a simulation of it settles.",
    plan.lowerBound > 0 && "The floor is proven: no packing of these pods on the candidate types costs less.",
  ];
  return section(
    "Cost a month",
    causes && `The difference to today: ${causes[1]}`,
    barChart("Cost a month", bars),
    htmlTable(comparisonTable(advice)),
    html`<p class="note">${notes.filter(Boolean).join(" ")}</p>`,
  );
}

type Supplied = Contender & { supplies: Supply[] };

export function utilizationSection(advice: Advice): Content {
  const fleets = contendersOf(advice)
    .map((fleet): Supplied => ({ ...fleet, supplies: suppliesOf(fleet, advice.demand) }))
    .filter(({ supplies, caveat }) => supplies.length > 0 && !caveat);
  return (
    fleets.length > 0 &&
    section(
      "Utilisation and over-provisioning",
      "How much of what the nodes offer is requested by pods. The rest is paid for and idle.",
      legend(fleets.map((fleet) => ({ name: fleet.title, color: colorOf(fleet) }))),
      html`<div class="columns">${shareBars(fleets)}${radar(fleets, advice.plan.lowerBound)}</div>`,
      htmlTable(supplyTable(advice)),
      html`<p class="note">Over-provisioning is what is idle, as a share of what is requested. Cost efficiency is the proven floor, as a share of the fleet's cost.</p>`,
    )
  );
}

function shareBars(fleets: Supplied[]): Html {
  const resources = fleets[0].supplies.map(({ resource }) => resource);
  return chart({
    label: "The requested share of each resource, by fleet. The table below has the figures.",
    heightPx: 260,
    isHalf: true,
    option: () => ({
      grid: { right: 36 },
      xAxis: { type: "value", show: false, max: 1 },
      yAxis: {
        type: "category",
        inverse: true,
        data: resources,
        axisLabel: { color: COLORS.ink, fontSize: 13, width: 100, overflow: "truncate" },
      },
      series: fleets.map((fleet) => ({
        type: "bar",
        barMaxWidth: 18,
        barGap: "15%",
        barCategoryGap: "28%",
        showBackground: true,
        backgroundStyle: { color: COLORS.line, opacity: 0.55, borderRadius: 3 },
        itemStyle: { color: colorOf(fleet), borderRadius: 3 },
        label: { show: true, position: "right", formatter: ({ value }) => percent(Number(value)) },
        data: fleet.supplies.map(({ share }) => share),
      })),
    }),
  });
}

function radar(fleets: Supplied[], lowerBound: number): Html {
  const names = [...fleets[0].supplies.map(({ resource }) => resource), "Cost\nefficiency"];
  return chart({
    label: "A radar chart of the same shares. The larger a fleet's shape, the less of it is idle.",
    heightPx: 260,
    isHalf: true,
    option: () => ({
      radar: {
        indicator: names.map((name) => ({ name, max: 1 })),
        radius: 102,
        splitNumber: 4,
        axisNameGap: 8,
        axisName: { color: COLORS.ink, fontSize: 13 },
        axisLine: { lineStyle: { color: COLORS.idle } },
        splitLine: { lineStyle: { color: COLORS.idle } },
        splitArea: { show: false },
      },
      series: {
        type: "radar",
        symbolSize: 5,
        data: fleets.map((fleet) => ({
          value: [
            ...fleet.supplies.map(({ share }) => share),
            fleet.hourlyCost ? lowerBound / fleet.hourlyCost : 0,
          ].map((share) => Math.min(1, share)),
          itemStyle: { color: colorOf(fleet) },
          areaStyle: { opacity: 0.12 },
        })),
      },
    }),
  });
}

/** The dearest namespaces have a colour of their own, and the others share one. */
export function namespaceColors({ bill }: Advice): Map<string, string> {
  return new Map(
    bill.namespaces.slice(0, COLORS.series.length).map(({ name }, at) => [name, COLORS.series[at]]),
  );
}

export function billSection(advice: Advice): Content {
  const { namespaces, workloads, idle } = advice.bill;
  if (workloads.length === 0 || advice.plan.knownHourlyCost === 0) return undefined;
  const colors = namespaceColors(advice);
  const bar = (name: string, charges: (typeof idle)[], color: string): Bar => {
    const value = sumOf(charges, ({ hourlyCost }) => hourlyCost);
    return {
      name,
      value,
      text: `${monthly(value)} (${percent(sumOf(charges, ({ share }) => share))})`,
      color,
    };
  };
  const rest = namespaces.slice(colors.size);
  const bars = [
    ...Array.from(colors, ([name, color], at) => bar(name, [namespaces[at]], color)),
    ...(rest.length > 0 ? [bar(plural(rest.length, "other"), rest, COLORS.today)] : []),
    bar("Idle capacity", [idle], COLORS.idle),
  ];
  const more = (summary: string, table: Html): Html =>
    html`<details><summary>${summary}</summary>${table}</details>`;
  return section(
    "Cost by namespace",
    BILL_LEAD,
    barChart("Cost a month by namespace", bars),
    rest.length > 0 && more("More namespaces", htmlTable(chargeTable("Namespace", namespaces, MAX_ROWS))),
    html`<h3>The dearest workloads</h3>`,
    htmlTable(workloadTable(advice, SHOWN_WORKLOADS)),
    workloads.length > SHOWN_WORKLOADS && more("More workloads", htmlTable(workloadTable(advice, MAX_ROWS))),
  );
}

/** Subjects are whole phrases, which a chart's axis would cut short. */
export function rulesSection({ explanation: { prices } }: Advice): Content {
  const dearest = Math.max(...prices.map(({ hourly }) => hourly));
  const row = ({ subject, kind, hourly }: Price): Html =>
    html`<li><span>${subject}</span><b><i class="${kind}" style="--share:${(hourly / (dearest || 1)).toFixed(3)}"></i>${monthly(hourly)}</b></li>`;
  const groups = priceGroupsOf(prices).map(
    ({ title, prices: own }) => html`<h3>${title}</h3><ul class="prices">${own.map(row)}</ul>`,
  );
  return prices.length > 0 && section("The price of each rule", PRICES_LEAD, groups);
}
