import { Command, Flags } from "@oclif/core";
import { priceFlags } from "../../flags.ts";
import { DATA_FORMATS, renderData } from "../../render/data.ts";
import { renderPrices } from "../../render/prices.ts";

export class PricesList extends Command {
  static override summary = "List the instance types of a catalog, with their prices, source and date";
  static override examples = [
    { description: "One family on AWS", command: "<%= config.bin %> prices list --types 'm6a.*'" },
    {
      description: "Check your own price list",
      command: "<%= config.bin %> prices list --catalog prices.csv -o wide",
    },
  ];
  static override flags = {
    ...priceFlags,
    output: Flags.option({ options: ["table", "wide", ...DATA_FORMATS] as const })({
      char: "o",
      default: "table",
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(PricesList);
    const [{ loadCatalog }, { priceList }] = await Promise.all([
      import("@nodemix/core/catalog/load"),
      import("@nodemix/core/catalog/price-list"),
    ]);
    const catalog = await loadCatalog({
      files: flags.catalog,
      provider: flags.provider,
      region: flags.region,
    });
    const list = priceList(catalog, { types: flags.types, excludeTypes: flags["exclude-types"] });
    const { output } = flags;
    process.stdout.write(
      output === "json" || output === "yaml"
        ? await renderData(list, output)
        : renderPrices(list, output === "wide"),
    );
  }
}
