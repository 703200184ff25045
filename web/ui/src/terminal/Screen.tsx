import "./terminal.css";

import { later } from "../lib/later";
import { Boundary } from "../ui/Boundary";
import { Problem } from "../ui/Notices";
import type { Props } from "./Emulator";

const Emulator = later(async () => (await import("./Emulator")).Emulator);

/** A terminal. The emulator is fetched when the first is shown. */
export function Screen(props: Props) {
  return (
    <div className="screen">
      <Boundary fallback={failed}>
        <Emulator key={props.terminal.id} {...props} />
      </Boundary>
    </div>
  );
}

function failed(error: Error) {
  return <Problem error={error} retry={() => location.reload()} />;
}
