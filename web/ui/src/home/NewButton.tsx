export function NewButton() { return null; }
