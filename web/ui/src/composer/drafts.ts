export function quote(_id: string, _text: string): void {}
