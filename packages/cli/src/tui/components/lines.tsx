import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { clip, type Line, widthOf } from "../line.ts";

export function Lines({ lines, width }: { lines: Line[]; width: number }): ReactElement {
  return (
    <Box flexDirection="column" flexShrink={0} width={width}>
      {lines.map((line, row) => (
        <Text key={row}>{widthOf(line) === 0 ? " " : clip(line, width).map(Piece)}</Text>
      ))}
    </Box>
  );
}

function Piece({ text, style }: Line[number], index: number): ReactElement {
  return (
    <Text key={index} {...style}>
      {text}
    </Text>
  );
}
