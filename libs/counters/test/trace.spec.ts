import { expect, it } from 'vitest';
import { hasRedis } from '#harness';
import { CallLog } from './call-log.js';
import { meter, MINUTE, useStores, withoutSlots } from './stores.js';
import { readTrace } from './trace.js';

const TPM = 300_000;
const stores = useStores();

it.skipIf(!hasRedis || !process.env.TRACE_CSV)(
  'a production trace gets the same decisions from the kernel and its Lua, within the limit and close to it',
  async ({ annotate }) => {
    const calls = readTrace(process.env.TRACE_CSV);
    const meters = [meter({ tokens: TPM })];
    const [admitted, perfect] = [new CallLog(), new CallLog()];
    let worstSpan = 0;

    for (const { at, tokens } of calls) {
      stores.clock.time = at;
      const [inMemory, inRedis] = await Promise.all(
        [stores.memory, stores.redis].map((store) => store.admit(meters, tokens)),
      );
      expect(withoutSlots(inRedis)).toEqual(withoutSlots(inMemory));
      if (!inMemory.obstacle) admitted.add(at, 1, tokens);
      worstSpan = Math.max(worstSpan, admitted.since(at - MINUTE).tokens);
      if (perfect.since(at - MINUTE).tokens + tokens <= TPM) perfect.add(at, 1, tokens);
    }

    const share = admitted.since(0).tokens / perfect.since(0).tokens;
    await annotate(
      `${calls.length} calls, worst span ${worstSpan}, ${(share * 100).toFixed(2)}% of a perfect log`,
    );
    expect(admitted.entries.length).toBeLessThan(calls.length);
    expect(worstSpan).toBeLessThanOrEqual(TPM);
    expect(share).toBeGreaterThanOrEqual(0.98);
  },
);
