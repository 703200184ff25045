// Every agent's models, with their prices: a few of each in a menu, and all of them in a search.

import { ImageOff, Search } from "lucide-react";
import { useState } from "react";
import { useInstances } from "../api/queries";
import type { Instance } from "../api/types";
import { later, usePrefetch } from "../lib/later";
import { clean } from "../lib/text.logic";
import { AgentIcon } from "../ui/Marks";
import { MenuChoice, MenuItem, MenuLabel, MenuSeparator, Submenu } from "../ui/Menu";
import { Sentence } from "../ui/Notices";
import { Chip } from "./Chip";
import { useOffer } from "./offers";
import { caveatOf, instanceName, priceTag, type Caveats, type Resolved } from "./setup.logic";

const ModelSearch = later(async () => (await import("./ModelSearch")).ModelSearch);

/** How many models are listed. The menu also has to hold the other agents. */
const [IN_MENU, IN_SUBMENU] = [8, 50];

export interface ModelProps {
  setup: Resolved;
  cwd: string | null;
  caveat?: Caveats;
  onPick: (instance: Instance, model: string) => void;
}

/** The agent's own models, then a submenu for each other agent, which is asked as that opens. */
export function ModelChip({ purpose, ...props }: ModelProps & { purpose?: string }) {
  const { agent, model, listed } = props.setup;
  const instances = useInstances().data ?? [];
  const own = instances.find(({ name }) => name === agent);
  const [searching, setSearching] = useState(false);
  usePrefetch(ModelSearch);
  return (
    <>
      <Chip
        name="Model"
        purpose={purpose}
        icon={purpose && own && <AgentIcon harness={own.harness} />}
        value={listed?.name ?? model?.value ?? "Default model"}
        setting={model}
      >
        {own && <Models {...props} instance={own} most={IN_MENU} current={model?.value} />}
        <MenuSeparator />
        {instances.map(
          (other) =>
            other !== own && (
              <Submenu
                key={other.name}
                label={instanceName(other)}
                {...caveatOf(other, props.caveat)}
              >
                <Models {...props} instance={other} most={IN_SUBMENU} />
              </Submenu>
            ),
        )}
        <MenuItem icon={Search} onClick={() => setSearching(true)}>
          Search all models…
        </MenuItem>
      </Chip>
      {searching && <ModelSearch {...props} onClose={() => setSearching(false)} />}
    </>
  );
}

interface ListProps extends ModelProps {
  instance: Instance;
  most: number;
  current?: string;
}

function Models({ instance, cwd, most, current, onPick }: ListProps) {
  const { offer, error, retry } = useOffer(instance.name, cwd, !instance.trouble);
  if (!offer && instance.trouble)
    return <MenuItem {...caveatOf(instance)}>{instanceName(instance)}</MenuItem>;
  if (!offer && error)
    return (
      <MenuItem closeOnClick={false} detail={<Sentence text={error.message} />} onClick={retry}>
        Try again
      </MenuItem>
    );
  if (!offer?.models.length)
    return <MenuItem disabled>{offer ? "The agent lists none" : "Asking the agent…"}</MenuItem>;
  const shown = offer.models.filter(({ id }, index) => index < most || id === current);
  const notes = [
    shown.length < offer.models.length && `${shown.length} of ${offer.models.length}`,
    shown.some(({ price }) => price) && "Prices are per million tokens, in / out",
  ].filter(Boolean);
  return (
    <>
      {shown.map(({ id, name, price, vision }) => (
        <MenuChoice
          key={id}
          chosen={id === current}
          aside={price && priceTag(price)}
          onClick={() => onPick(instance, id)}
        >
          {clean(name)}
          {vision === false && <ImageOff className="no-vision" aria-label="Cannot see images" />}
        </MenuChoice>
      ))}
      {notes.length > 0 && <MenuLabel>{notes.join(" · ")}</MenuLabel>}
    </>
  );
}
