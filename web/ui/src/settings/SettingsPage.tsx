import "./settings.css";

import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { loadPreferences, preferencesLoaded } from "../api/preferences";
import type { Status } from "../api/types";
import { useStore } from "../lib/store";
import { Loading, Problem } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { Agents } from "./Agents";
import { General } from "./General";
import { Library } from "./Library";
import { Rules } from "./Rules";
import { Shortcuts } from "./Shortcuts";

/** One section of the settings, and the way to the others. */
export function SettingsPage({ node, section = "" }: { node: Status; section?: string }) {
  const loaded = useStore(preferencesLoaded);
  const sections: [path: string, name: string, body: ReactNode][] = [
    ["", "General", <General key="" />],
    ["shortcuts", "Shortcuts", <Shortcuts key="shortcuts" />],
    ["rules", "Rules", <Rules key="rules" />],
    ["notes", "Notes and tasks", <Library key="notes" />],
    ["agents", "Agents", <Agents key="agents" machine={node.machine} />],
  ];
  const body = sections.find(([path]) => path === section)?.[2];
  if (!body) return <Redirect replace to="/settings" />;
  return (
    <>
      <PageHeader title="Settings">
        <h1>Settings</h1>
        <ul className="sections" aria-label="Sections">
          {sections.map(([path, name]) => (
            <li key={path}>
              <Link
                href={path ? `/settings/${path}` : "/settings"}
                className="row"
                aria-current={path === section && "page"}
              >
                {name}
              </Link>
            </li>
          ))}
        </ul>
      </PageHeader>
      <div key={section} className="sheet">
        {loaded instanceof Error ? (
          <Problem error={loaded} retry={loadPreferences} />
        ) : loaded ? (
          body
        ) : (
          <Loading />
        )}
      </div>
    </>
  );
}
