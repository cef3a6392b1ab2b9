/** A cell of the screen, counted from 0 at the top left. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Selection {
  readonly from: Point;
  readonly to: Point;
}
