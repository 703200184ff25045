import { Copy, ExternalLink, GitPullRequest, Unlink } from "lucide-react";
import { use, type ReactElement } from "react";
import { useRow } from "../api/queries";
import { TimelineContext } from "../timeline/context";
import { ContextMenu, MenuItem, MenuSeparator } from "../ui/Menu";
import { report, tell } from "../ui/Toasts";
import { linkPull, unlinkWithUndo } from "./links";
import { linkAt, pullAt } from "./pulls.logic";

interface Props {
  href: string;
  children: ReactElement<Record<string, unknown>>;
}

/** Gives a transcript's link to a pull request a menu that links or unlinks it. */
export function PullAnchor({ href, children }: Props) {
  const id = use(TimelineContext)?.conversation;
  if (!id || !pullAt(href)) return children;
  return (
    <ContextMenu area={children}>
      <Items id={id} href={href} />
    </ContextMenu>
  );
}

function Items({ id, href }: { id: string; href: string }) {
  const link = linkAt(useRow(id)?.pulls, href);
  const add = () => linkPull(id, href).then(({ number }) => tell(`Linked #${number}`), report);
  return (
    <>
      {link ? (
        <MenuItem icon={Unlink} onClick={() => unlinkWithUndo(id, link).catch(report)}>
          Unlink from conversation
        </MenuItem>
      ) : (
        <MenuItem icon={GitPullRequest} onClick={add}>
          Link to conversation
        </MenuItem>
      )}
      <MenuSeparator />
      <MenuItem icon={ExternalLink} onClick={() => window.open(href, "_blank", "noreferrer")}>
        Open in a new tab
      </MenuItem>
      <MenuItem icon={Copy} onClick={() => navigator.clipboard.writeText(href).catch(report)}>
        Copy address
      </MenuItem>
    </>
  );
}
