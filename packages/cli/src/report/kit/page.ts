import { type Content, Html, html } from "./html.ts";
import { STYLE } from "./style.ts";

export interface Page {
  /** Of the browser's tab. */
  title: string;
  /** Small words above the headline, such as the cluster and the date. */
  context: string[];
  headline: string;
  /** Stands under the headline, such as `tiles`. */
  summary?: Content;
  body: Content;
  footer?: string;
  /** CSS of our own, for what only this page has. */
  style?: string;
}

/** A whole document. Its policy forbids scripts and requests, so it is as safe to open as to send. */
export function page({ title, context, headline, summary, body, footer, style = "" }: Page): string {
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    <link rel="icon" href="data:,">
    <style>${new Html(STYLE + style)}</style>
    </head>
    <body><main>
    <header><p class="context"><b>nodemix</b>${context.map((each) => html` · <span>${each}</span>`)}</p><h1>${headline}</h1>${summary}</header>
    ${body}
    ${footer && html`<footer>${footer}</footer>`}
    </main></body>
    </html>\n`.markup;
}
