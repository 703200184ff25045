import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { call } from "../api/client";
import type { Status } from "../api/types";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { Paired } from "./Paired";
import { Review } from "./Sharing";

interface Props {
  node: Status;
  /** Go on only if the other machine is a keeper. */
  keeper?: boolean;
  onClose: () => void;
}

/** Shows what will be shared, then takes the code that another machine shows. */
export function JoinDialog({ node, keeper = false, onClose }: Props) {
  const title = keeper ? "Join a keeper" : "Join a machine";
  const form = useId();
  const [reviewed, setReviewed] = useState(false);
  const [code, setCode] = useState("");
  const [address, setAddress] = useState("");
  const join = useMutation({
    mutationFn: () =>
      call({ type: "join", code: code.trim(), peer: address.trim() || null, keeper }),
  });

  if (join.data) return <Paired peer={join.data} onClose={onClose} />;
  if (!reviewed)
    return (
      <Review
        node={node}
        title={title}
        next="Next"
        onNext={() => setReviewed(true)}
        onClose={onClose}
      />
    );
  return (
    <Modal
      title={title}
      description={
        keeper
          ? "On the keeper, run pan vault invite to get a code and its address."
          : "On the other machine, open Machines and choose Invite to get a code."
      }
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
          VPN. That of a keeper which the other machine uses works too.
        </p>
        {join.error && <Problem error={join.error} />}
      </form>
    </Modal>
  );
}

interface FieldProps {
  label: string;
  placeholder?: string;
  type?: "password";
  value: string;
  onChange: (value: string) => void;
}

export function Field({ label, placeholder, type, value, onChange }: FieldProps) {
  return (
    <label className="labelled">
      {label}
      <input
        className="field"
        type={type}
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
