import type { Tool, ToolBox, ToolDescriptor } from "../../ports/tool.js";

export function toolBoxOf(tools: readonly Tool[]): ToolBox {
  return { descriptors: () => tools, find: (name) => tools.find((tool) => tool.name === name) };
}

/** Offers every box's tools, in order. The first box to claim a name gets its calls. */
export function composeToolBoxes(boxes: readonly ToolBox[]): ToolBox {
  let lists: (readonly ToolDescriptor[])[] = [];
  let all: readonly ToolDescriptor[] = [];
  return {
    descriptors() {
      const current = boxes.map((box) => box.descriptors());
      if (current.some((list, index) => list !== lists[index])) all = current.flat();
      lists = current;
      return all;
    },
    find: (name) => boxes.reduce<Tool | undefined>((found, box) => found ?? box.find(name), undefined),
    redirect: (name, input) => boxes.find((box) => box.find(name))?.redirect?.(name, input),
  };
}

/** Plain descriptors, with the first of each name, since providers refuse a repeated one. */
export function uniqueDescriptors(descriptors: readonly ToolDescriptor[]): ToolDescriptor[] {
  const byName = new Map<string, ToolDescriptor>();
  for (const { name, description, inputSchema, grammar } of descriptors) {
    if (!byName.has(name)) byName.set(name, { name, description, inputSchema, ...(grammar && { grammar }) });
  }
  return [...byName.values()];
}

/** A box with only the tools that `isOffered` lets through. */
export function filterToolBox(box: ToolBox, isOffered: (name: string) => boolean): ToolBox {
  let last: { readonly all: readonly ToolDescriptor[]; readonly offered: readonly ToolDescriptor[] } | undefined;
  return {
    descriptors() {
      const all = box.descriptors();
      if (last?.all !== all) last = { all, offered: all.filter(({ name }) => isOffered(name)) };
      return last.offered;
    },
    find: (name) => (isOffered(name) ? box.find(name) : undefined),
    redirect: (name, input) => box.redirect?.(name, input),
  };
}

/** A box that holds one tool, for as long as `isOffered` says so. */
export function optionalTool(tool: Tool, isOffered: () => boolean): ToolBox {
  const [some, none] = [[tool], []];
  return {
    descriptors: () => (isOffered() ? some : none),
    find: (name) => (name === tool.name && isOffered() ? tool : undefined),
  };
}
