// The entry point of the dashboard's bundle.
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { followChanges } from "./data/changes.ts";
import { logInByLink } from "./data/session.ts";

addEventListener("hashchange", logInByLink);
logInByLink();
followChanges();
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
