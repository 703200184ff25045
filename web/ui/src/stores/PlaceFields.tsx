import { Field } from "../machines/JoinDialog";
import { isBucket, type Place } from "./stores.logic";

interface Props {
  label: string;
  placeholder: string;
  place: Place;
  onChange: (place: Place) => void;
}

/** Asks where a store is, and for a bucket what opens it. */
export function PlaceFields({ label, placeholder, place, onChange }: Props) {
  const field = (name: keyof Place) => ({
    value: place[name],
    onChange: (value: string) => onChange({ ...place, [name]: value }),
  });
  return (
    <>
      <Field label={label} placeholder={placeholder} {...field("location")} />
      {isBucket(place) && (
        <>
          <div className="field-pair">
            {place.location.trim().startsWith("s3:") && (
              <Field label="Server" placeholder="Amazon, or https://…" {...field("endpoint")} />
            )}
            <Field label="Region" placeholder="us-east-1" {...field("region")} />
          </div>
          <div className="field-pair">
            <Field label="Access key" {...field("keyId")} />
            <Field label="Secret key" type="password" {...field("secret")} />
          </div>
          <p className="aside wrap">The keys stay on this machine.</p>
        </>
      )}
    </>
  );
}
