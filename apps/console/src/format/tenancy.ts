/** "Acme / Search", without the organization if the view is already about one. */
export function tenancyText(
  names: { orgName: string | null; projectName: string | null },
  viewedOrg: string | undefined,
): string {
  return [viewedOrg ? null : names.orgName, names.projectName].filter(Boolean).join(' / ');
}
