import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { call } from "../api/client";
import type { Status } from "../api/types";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { Paired } from "./Paired";
import { Review } from "./Sharing";

/** Shows what will be shared, then takes the code that another machine shows. */
export function JoinDialog({ node, onClose }: { node: Status; onClose: () => void }) {
  const form = useId();
  const [reviewed, setReviewed] = useState(false);
  const [code, setCode] = useState("");
  const [address, setAddress] = useState("");
  const join = useMutation({
    mutationFn: () => call({ type: "join", code: code.trim(), peer: address.trim() || null }),
  });

  if (join.data) return <Paired peer={join.data.name} onClose={onClose} />;
  if (!reviewed)
    return (
      <Review
        node={node}
        title="Join a machine"
        next="Next"
        onNext={() => setReviewed(true)}
        onClose={onClose}
      />
    );
  return (
    <Modal
      title="Join a machine"
      description="On the other machine, open Machines and choose Invite to get a code."
      busy={join.isPending}
      onClose={onClose}
      actions={
        <>
          <button
            type="button"
            className="button"
            disabled={join.isPending}
            onClick={() => setReviewed(false)}
          >
            Back
          </button>
          <button
            type="submit"
            form={form}
            className="button primary"
            disabled={!code.trim() || join.isPending}
          >
            {join.isPending && <Spinner />}
            Join
          </button>
        </>
      }
    >
      <form
        id={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          join.mutate();
        }}
      >
        <Field label="Code" value={code} onChange={setCode} />
        <Field label="Address" placeholder="host:port" value={address} onChange={setAddress} />
        <p className="aside wrap">
          The address is optional: give it when the machines are not on one local network, as over a
          VPN.
        </p>
        {join.error && <Problem error={join.error} />}
      </form>
    </Modal>
  );
}

interface FieldProps {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (value: string) => void;
}

function Field({ label, placeholder, value, onChange }: FieldProps) {
  return (
    <label className="labelled">
      {label}
      <input
        className="field"
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        placeholder={placeholder}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}
