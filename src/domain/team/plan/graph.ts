/** For each task, the tasks that it waits for. */
export type Dependencies = readonly (readonly number[])[];

export function dependentsOf(graph: Dependencies): number[][] {
  const dependents = graph.map((): number[] => []);
  graph.forEach((needs, task) => {
    for (const need of needs) dependents[need]?.push(task);
  });
  return dependents;
}

/** Every task that waits for this one, directly or not. */
export function downstreamOf(task: number, dependents: Dependencies): Set<number> {
  const found = new Set(dependents[task]);
  for (const next of found) for (const further of dependents[next] ?? []) found.add(further);
  return found;
}

/** The tasks of one cycle, each waiting for the next, or undefined if there is none. */
export function findCycle(graph: Dependencies): number[] | undefined {
  const cleared = new Set<number>();
  const path: number[] = [];
  function visit(task: number): number[] | undefined {
    if (cleared.has(task)) return undefined;
    if (path.includes(task)) return [...path.slice(path.indexOf(task)), task];
    path.push(task);
    for (const need of graph[task] ?? []) {
      const cycle = visit(need);
      if (cycle) return cycle;
    }
    cleared.add(path.pop() ?? task);
    return undefined;
  }
  return graph.reduce<number[] | undefined>((cycle, _needs, task) => cycle ?? visit(task), undefined);
}
