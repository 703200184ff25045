import { ChevronLeft } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Link } from "wouter";

/** The bar above a page, which also names the tab; on a phone it leads back to the list. */
export function PageHeader({ title, children }: { title: string; children?: ReactNode }) {
  useEffect(() => {
    document.title = `${title} · pan`;
    return () => void (document.title = "pan");
  }, [title]);
  return (
    <header className="page-header">
      <Link href="/" className="icon-button back" aria-label="All conversations">
        <ChevronLeft />
      </Link>
      {children ?? <h1>{title}</h1>}
    </header>
  );
}
