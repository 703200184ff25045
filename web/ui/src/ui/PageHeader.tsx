import { PanelLeft } from "lucide-react";
import { useEffect, type ComponentProps } from "react";
import { pageTitle, showSidebar } from "../shell/frame";
import { IconButton } from "./IconButton";

/** The bar above a page, which also names the browser's tab and brings back a hidden sidebar. */
export function PageHeader({
  title,
  children,
  ...rest
}: ComponentProps<"header"> & { title: string }) {
  useEffect(() => {
    pageTitle.set(title);
    return () => pageTitle.set("");
  }, [title]);
  return (
    <header {...rest} className="page-header">
      <IconButton
        icon={PanelLeft}
        label="Show the sidebar"
        command="view.sidebar"
        className="show-sidebar"
        onClick={() => showSidebar(true)}
      />
      {children ?? <h1>{title}</h1>}
    </header>
  );
}
