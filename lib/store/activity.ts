export { lastSeen } from './deferred-events.ts';
