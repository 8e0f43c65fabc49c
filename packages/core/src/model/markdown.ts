/** Users' text stays text: no link, image, HTML or table cell can be made of it. */
export function escaped(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|~&#$]|:(?=\/\/)/g, "\\$&");
}

/** `align` has an "l" or an "r" for each column. The first row is the heading. */
export function table([heading, ...rows]: string[][], align: string): string {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const rule = [...align].map((side) => (side === "r" ? "--:" : ":--"));
  return [line(heading.map(escaped)), line(rule), ...rows.map((row) => line(row.map(escaped)))].join("\n");
}
