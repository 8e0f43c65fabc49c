import util from "node:util";

/** By the newest part of Node that the program cannot load without. */
export const IS_NODE_SUPPORTED = "styleText" in util;
