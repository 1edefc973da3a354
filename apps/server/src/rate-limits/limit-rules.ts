import { type Limits, type Profile, PROFILE_DATA, uncountedDimensions } from '#policy';
import { Problem } from '../http/problem.js';

/** A limit that no meter would hold must not look as if it were set. */
export function refuseUncounted(profile: Profile, limits: Limits, path: string): void {
  const message = `is not counted under the ${profile} profile, which has ${PROFILE_DATA[profile].dimensions.join(', ')}`;
  const errors = uncountedDimensions(profile, limits).map((name) => ({
    field: path + name,
    message,
  }));
  if (errors.length > 0) throw Problem.inFields('dimension_not_counted', errors);
}
