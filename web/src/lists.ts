export const sum = <Item>(items: readonly Item[], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

export const largest = <Item>(items: readonly Item[], of: (item: Item) => number): number =>
  items.reduce((most, item) => (of(item) > most ? of(item) : most), 0);
