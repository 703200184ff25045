// oxlint-disable jsx-a11y/prefer-tag-over-role -- A select holds no icons, and takes the focus from the field.

import { Dialog } from "@base-ui/react/dialog";
import { useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { focusAtOnce, isComposing } from "../lib/keys";
import { Sentence } from "./Notices";

export interface Option {
  key: string;
  icon?: ReactNode;
  label: string;
  aside?: ReactNode;
  run: () => unknown;
}

interface Props {
  label: string;
  placeholder: string;
  /** What to say when there is no option. */
  empty: string;
  groups: { name: string; options: Option[] }[];
  query: string;
  setQuery: (query: string) => void;
  onClose: () => void;
}

/** A dialog with a field and the options that it narrows, open for as long as it is mounted. */
export function Picker({ label, placeholder, empty, groups, query, setQuery, onClose }: Props) {
  const id = useId();
  const options = groups.flatMap((group) => group.options);
  // By key, so that options which arrive late do not take the place of the one about to be picked.
  const [wanted, setWanted] = useState<string>();
  const active = options.find(({ key }) => key === wanted) ?? options[0];
  const idOf = (option: Option) => `${id}-${options.indexOf(option)}`;
  const activeId = active && idOf(active);
  useEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  const opener = useRef(document.activeElement);
  const picked = useRef(false);
  const pick = (option: Option) => {
    // The focus goes back first, so that an option which moves it has the last word.
    picked.current = true;
    flushSync(onClose);
    if (opener.current instanceof HTMLElement) opener.current.focus({ preventScroll: true });
    option.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || !active || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    if (step === 0) pick(active);
    else setWanted(options.at((options.indexOf(active) + step) % options.length)?.key);
  };

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop light" />
        <Dialog.Popup
          className="modal picker"
          aria-label={label}
          finalFocus={() => !picked.current}
        >
          <input
            ref={focusAtOnce}
            role="combobox"
            aria-label={label}
            aria-expanded={active !== undefined}
            aria-controls={id}
            aria-activedescendant={activeId}
            placeholder={placeholder}
            spellCheck={false}
            value={query}
            onChange={({ target }) => {
              setQuery(target.value);
              setWanted(undefined);
            }}
            onKeyDown={onKeyDown}
          />
          <div id={id} role="listbox" aria-label={label} hidden={!active}>
            {groups
              .filter((group) => group.options.length > 0)
              .map((group) => (
                <div key={group.name} role="group" aria-label={group.name}>
                  <div className="popup-title" aria-hidden>
                    {group.name}
                  </div>
                  {group.options.map((option) => (
                    <button
                      key={option.key}
                      id={idOf(option)}
                      type="button"
                      role="option"
                      tabIndex={-1}
                      className="row"
                      aria-selected={option === active}
                      onPointerMove={() => setWanted(option.key)}
                      onClick={() => pick(option)}
                    >
                      {option.icon}
                      <span className="grow truncate">{option.label}</span>
                      {option.aside && <span className="aside truncate">{option.aside}</span>}
                    </button>
                  ))}
                </div>
              ))}
          </div>
          {!active && (
            <output className="hint">
              <Sentence text={empty} />
            </output>
          )}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
