// An agent's models, with their prices: a few in a menu, and all of them in a search.

import { ImageOff, Search } from "lucide-react";
import { useState } from "react";
import { matching } from "../lib/match.logic";
import { clean } from "../lib/text.logic";
import { MenuChoice, MenuItem, MenuLabel } from "../ui/Menu";
import { Sentence } from "../ui/Notices";
import { Picker } from "../ui/Picker";
import type { Offered } from "./offers";
import { priceTag } from "./setup.logic";

const IN_MENU = 8;
const PRICES = "Prices are per million tokens, in / out";

interface Props {
  offered: Offered;
  current?: string;
  onPick: (id: string) => void;
}

export function ModelChoices({ offered, current, onPick, onMore }: Props & { onMore: () => void }) {
  const { offer, error, retry } = offered;
  if (!offer && error)
    return (
      <MenuItem closeOnClick={false} detail={<Sentence text={error.message} />} onClick={retry}>
        Try again
      </MenuItem>
    );
  if (!offer?.models.length)
    return <MenuItem disabled>{offer ? "The agent lists none" : "Asking the agent…"}</MenuItem>;
  const shown = offer.models.filter(({ id }, index) => index < IN_MENU || id === current);
  return (
    <>
      {shown.map(({ id, name, price, vision }) => (
        <MenuChoice
          key={id}
          chosen={id === current}
          aside={price && priceTag(price)}
          onClick={() => onPick(id)}
        >
          {clean(name)}
          {vision === false && <ImageOff className="no-vision" aria-label="Cannot see images" />}
        </MenuChoice>
      ))}
      {shown.length < offer.models.length && (
        <MenuItem icon={Search} onClick={onMore}>
          All {offer.models.length} models…
        </MenuItem>
      )}
      {shown.some(({ price }) => price) && <MenuLabel>{PRICES}</MenuLabel>}
    </>
  );
}

export function ModelPicker({ offered, onPick, onClose }: Props & { onClose: () => void }) {
  const [query, setQuery] = useState("");
  const options = matching(
    offered.offer?.models ?? [],
    query,
    ({ id, name }) => `${name} ${id}`,
  ).map(({ id, name, price }) => ({
    key: id,
    label: clean(name),
    aside: [clean(id), price && priceTag(price)].filter(Boolean).join(" · "),
    run: () => onPick(id),
  }));
  return (
    <Picker
      label="Model"
      placeholder="A model's name"
      empty="No model matches."
      groups={[{ name: PRICES, options }]}
      {...{ query, setQuery, onClose }}
    />
  );
}
