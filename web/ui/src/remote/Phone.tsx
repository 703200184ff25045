// The dashboard behind the user's own HTTPS proxy.

import "./remote.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { queries } from "../api/queries";
import type { Proxy } from "../api/types";
import { Section } from "../settings/parts";
import { CopyButton } from "../ui/Copy";
import { Modal } from "../ui/Modal";
import { Problem } from "../ui/Notices";
import { qrPath } from "./remote.logic";

const queryKey = ["proxy"];
/** The light modules that a reader needs around a QR code. */
const MARGIN = 4;

/** The Machines page's section. */
export function Phone() {
  const { data: proxy, error } = useQuery({
    queryKey,
    queryFn: () => call({ type: "proxy" }),
    staleTime: 0,
  });
  const [typed, setTyped] = useState<string>();
  const [signingIn, setSigningIn] = useState(false);
  const save = useMutation({
    mutationFn: (host: string) => call({ type: "set_proxy", host: host.trim() || null }),
    onSuccess: (saved) => {
      queries.setQueryData(queryKey, saved);
      setTyped(undefined);
    },
  });
  const host = typed ?? proxy?.host ?? "";
  const isSaved = host.trim() === (proxy?.host ?? "");
  const failure = save.error ?? error;
  return (
    <Section
      title="On a phone"
      about={
        proxy
          ? `Have your proxy pass https://${proxy.host}, with WebSockets, to ${proxy.upstream}.`
          : "Put your own HTTPS proxy in front of the dashboard, and name its host here."
      }
    >
      <form
        className="proxy-host"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isSaved) save.mutate(host);
        }}
      >
        <input
          className="field"
          aria-label="Proxy host"
          placeholder="pan.example.com"
          autoCapitalize="none"
          spellCheck={false}
          value={host}
          onChange={({ target }) => setTyped(target.value)}
        />
        <button type="submit" className="button" disabled={isSaved || save.isPending}>
          Save
        </button>
        <button
          type="button"
          className="button"
          disabled={!proxy}
          onClick={() => setSigningIn(true)}
        >
          Show sign-in code
        </button>
      </form>
      {failure && <Problem error={failure} />}
      {proxy && signingIn && <SignIn proxy={proxy} onClose={() => setSigningIn(false)} />}
    </Section>
  );
}

function SignIn({ proxy: { host, link, code }, onClose }: { proxy: Proxy; onClose: () => void }) {
  const size = code.length + 2 * MARGIN;
  return (
    <Modal
      title="Sign in on a phone"
      description="Whoever has this code or its link can run commands on this machine."
      onClose={onClose}
      actions={
        <button type="button" className="button primary" onClick={onClose}>
          Done
        </button>
      }
    >
      <svg className="qr-code" viewBox={`${-MARGIN} ${-MARGIN} ${size} ${size}`}>
        <title>Sign-in code for {host}</title>
        <path d={qrPath(code)} />
      </svg>
      <div className="command">
        <code>https://{host}/#token=…</code>
        <CopyButton text={link} label="Copy link" />
      </div>
    </Modal>
  );
}
