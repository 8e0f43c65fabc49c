import { Box } from "ink";
import type { ReactElement } from "react";
import { clip, drawn, gap, type Line, STYLES, type Style, widthOf } from "../line.ts";
import { Lines } from "./lines.tsx";

/** What the border and the padding take. */
export const FRAME = { width: 4, height: 2 };

export interface PanelProps {
  title: Line;
  /** At the other end of the top border. */
  corner?: Line;
  lines: Line[];
  width: number;
  height: number;
  border?: Style;
}

export function Panel({
  title,
  corner,
  lines,
  width,
  height,
  border = STYLES.faint,
}: PanelProps): ReactElement {
  const right = corner?.length ? [gap(1), ...corner, gap(1)] : [];
  const left = [gap(1), ...clip(title, width - 6 - widthOf(right)), gap(1)];
  const rule = drawn("─", width - 2 - widthOf([...left, ...right]), border);
  return (
    <Box flexDirection="column" flexShrink={0} width={width}>
      <Lines
        lines={[[drawn("╭", 1, border), ...left, rule, ...right, drawn("╮", 1, border)]]}
        width={width}
      />
      <Box
        height={height - 1}
        paddingX={1}
        borderStyle="round"
        borderTop={false}
        borderColor={border.color}
        borderDimColor={border.dimColor}
      >
        <Lines lines={lines.slice(0, height - FRAME.height)} width={width - FRAME.width} />
      </Box>
    </Box>
  );
}
