// What a search of every agent's models shows.

import type { Instance, Model } from "../api/types";
import { matching } from "../lib/match.logic";
import { clean } from "../lib/text.logic";
import { caveatOf, instanceName, priceTag, type Caveats } from "./setup.logic";

/** The instances that can be picked now, the current one first. */
export function pickable(instances: Instance[], current: string, caveat?: Caveats): Instance[] {
  return instances
    .filter((instance) => !caveatOf(instance, caveat)?.disabled)
    .toSorted((a, b) => Number(b.name === current) - Number(a.name === current));
}

/** Each instance with those of its `models` that match, under a name that says what picking one does. */
export function modelGroups(
  instances: Instance[],
  models: Model[][],
  query: string,
  caveat?: Caveats,
) {
  return instances.map((instance, index) => {
    const agent = instanceName(instance);
    const found = matching(models[index] ?? [], query, ({ id, name }) => `${name} ${id} ${agent}`);
    return {
      instance,
      name: [agent, caveat?.(instance)?.detail].filter(Boolean).join(" · "),
      models: found.map(({ id, name, price }) => ({
        id,
        label: clean(name),
        aside: [clean(id), price && priceTag(price)].filter(Boolean).join(" · "),
      })),
    };
  });
}
