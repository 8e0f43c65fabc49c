export const DATA_FORMATS = ["json", "yaml"] as const;
export const YAML_STYLE = { noRefs: true, lineWidth: -1, skipInvalid: true };

export async function renderData(data: object, format: (typeof DATA_FORMATS)[number]): Promise<string> {
  if (format === "yaml") {
    const { dump } = await import("js-yaml");
    return dump(data, YAML_STYLE);
  }
  return renderJson(data, 2);
}

/** On one line, unless indented. */
export function renderJson(data: object, indent = 0): string {
  // JSON.stringify leaves these control characters as they are, and a terminal would act on them.
  const json = JSON.stringify(data, null, indent).replace(
    /[\u007f-\u009f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  return `${json}\n`;
}
