import { createTheme, type CSSVariablesResolver, MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import type { ReactNode } from 'react';
import { SERIES_VARIABLES } from './series.js';

const nonce = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';
// The dialogs' scroll lock adds a style element, and looks for its nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: nonce });

/** Shade 7 carries white text and shade 9 reads on shade 1, both at WCAG AA. */
// prettier-ignore
const colors = {
  blue: ['#f0f6fe', '#e0ecfc', '#bfd8f8', '#9bc2f4', '#78adf0', '#4d90e6', '#2c75d4', '#1c5fb8', '#184f99', '#15427f'],
  red: ['#fef3f2', '#fde5e3', '#fbcbc7', '#f8aba4', '#f58d84', '#ea6156', '#d63e33', '#b92b21', '#9b241c', '#80201a'],
  green: ['#effaf3', '#dcf3e4', '#b7e6c8', '#8ad4a7', '#5fc088', '#38a569', '#238b53', '#187444', '#155f39', '#124e30'],
  yellow: ['#fef9eb', '#fcefcb', '#f9de98', '#f4c860', '#edb23a', '#d9961a', '#b5750f', '#925b0c', '#78490f', '#633c10'],
  gray: ['#f7f8fa', '#eff1f4', '#e3e6eb', '#d5d9e0', '#c0c6d0', '#98a1af', '#6b7584', '#535d6c', '#3a4350', '#232a35'],
  dark: ['#e2e6ec', '#c1c8d2', '#a0a9b7', '#707a89', '#3d4552', '#2f3641', '#242a33', '#1a1f27', '#14181e', '#0e1116'],
} as const;

const theme = createTheme({
  colors,
  black: '#1a202a',
  primaryShade: 7,
  defaultRadius: 6,
  cursorType: 'pointer',
  respectReducedMotion: true,
  fontFamily: '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif',
  headings: {
    fontWeight: '600',
    sizes: {
      h1: { fontSize: '1.375rem' },
      h2: { fontSize: '1rem' },
      h3: { fontSize: '0.875rem' },
    },
  },
  components: {
    ActionIcon: { defaultProps: { variant: 'subtle', color: 'gray' } },
    Badge: { defaultProps: { variant: 'light', radius: 'sm' } },
    InputError: { defaultProps: { role: 'alert' } },
    Progress: { defaultProps: { color: 'blue.6' } },
    Select: { defaultProps: { checkIconPosition: 'right', comboboxProps: { keepMounted: false } } },
    Table: { defaultProps: { horizontalSpacing: 'md', verticalSpacing: 'xs' } },
    Text: { defaultProps: { size: 'sm' } },
  },
});

const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--canvas': colors.gray[0],
    '--subtle': '#fafbfc',
    '--line': colors.gray[2],
    '--mantine-color-dimmed': colors.gray[7],
    '--mantine-color-placeholder': colors.gray[6],
    '--mantine-color-error': colors.red[7],
    ...SERIES_VARIABLES.light,
  },
  dark: {
    '--canvas': colors.dark[8],
    '--subtle': '#1e242d',
    '--line': colors.dark[5],
    '--mantine-color-placeholder': colors.dark[2],
    '--mantine-color-error': colors.red[4],
    '--mantine-color-gray-light': colors.dark[5],
    '--mantine-color-gray-light-hover': colors.dark[4],
    '--mantine-color-blue-light': '#17365f',
    ...SERIES_VARIABLES.dark,
  },
});

export function Theme({ children }: { children: ReactNode }): ReactNode {
  return (
    <MantineProvider
      theme={theme}
      cssVariablesResolver={variables}
      defaultColorScheme="auto"
      getStyleNonce={() => nonce}
    >
      <Notifications limit={3} />
      {children}
    </MantineProvider>
  );
}
