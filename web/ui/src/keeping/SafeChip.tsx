// Where a conversation is safe.

import { CloudUpload, ShieldAlert, ShieldCheck } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import type { Conversation } from "../api/types";
import { hasFallen, safeLabel, type Places } from "./keeping.logic";

/** How long new work may take to be acknowledged before its absence is worth showing. */
const GRACE_MS = 6000;

export function SafeChip({ row }: { row: Conversation }) {
  const [shown, setShown] = useState<Places>(row);
  const sending = hasFallen(shown, row);
  const label = safeLabel(row);
  if (!sending && label !== safeLabel(shown)) setShown(row);
  const { safe, only_here } = row;
  useEffect(() => {
    const timer = sending && setTimeout(() => setShown({ safe, only_here }), GRACE_MS);
    return () => clearTimeout(timer || undefined);
  }, [sending, safe, only_here]);

  const Icon = sending ? CloudUpload : only_here ? ShieldAlert : ShieldCheck;
  const detail = only_here
    ? "Some of this conversation or its code is on no other machine or store"
    : `This conversation and its code are safe on ${safe.join(", ")}`;
  return (
    <Link
      href="/machines"
      className={only_here && !sending ? "chip safe warning" : "chip safe"}
      title={detail}
      aria-label={sending ? "Sending" : label}
    >
      <Icon />
      {/* The last label keeps the width, so that the header stands still through a turn. */}
      <span className="truncate" data-sending={sending}>
        <span>{safeLabel(shown)}</span>
        {sending && <span>Sending…</span>}
      </span>
    </Link>
  );
}
